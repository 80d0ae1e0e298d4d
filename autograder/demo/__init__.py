"""A generated class of placeholder students, for the demo, the benchmarks and the tests."""

from autograder.demo.classroom import Classroom

__all__ = ["Classroom"]
