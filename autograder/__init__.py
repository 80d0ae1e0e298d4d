"""The instructor's package: make a course, grade a class, export the marks."""
