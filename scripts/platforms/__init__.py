"""Running the tests on other platforms: `make platforms`."""
