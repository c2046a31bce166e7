"""Running the tests, and exported C, on other platforms: `make platforms`."""
