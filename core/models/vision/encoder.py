"""The types of image encoders, for the tools that work on images. Each family's own is in `models/encoders`."""

from multimon_core.models.encoders.base import ImageEncoder
from multimon_core.models.encoders.transformers_format import TransformersImageEncoder

__all__ = ["ImageEncoder", "TransformersImageEncoder"]
