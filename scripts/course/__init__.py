"""The course: the reference with blanks to fill, and a grader for them."""
