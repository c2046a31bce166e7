"""Worked examples. Each has its page in the manual, and a `main(pictures, data)`."""
