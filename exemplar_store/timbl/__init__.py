"""TiMBL's command lines and output, translated to and from our own models."""
