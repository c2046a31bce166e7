"""Files: data in LIBSVM's format or as tables, and saved models."""
