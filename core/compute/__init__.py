"""Devices, precision, vectors and statistics, and spreading work over devices and Ray."""
