"""Six worked examples. Each has its page in docs/examples, and a `main(pictures, data)`."""
