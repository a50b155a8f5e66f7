"""Tiny int8 object detectors, from a folder of labelled pictures to a device."""
