"""Many small problems as one array, such as the pairs of many classes."""
