"""The Images tool: adaptive testing of vision models, after AdaVision (Gao et al., arXiv 2212.02774)."""
