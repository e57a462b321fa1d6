"""Asking a vision-language model, and scoring it: POPE and MMMU."""
