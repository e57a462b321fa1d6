"""The ways to search, in a module that is light enough for the interface to import."""

from enum import StrEnum


class Engine(StrEnum):
    AUTO = "auto"
    EXACT = "exact"
    HNSW = "hnsw"
