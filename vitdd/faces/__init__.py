"""Finding the driver's face and cutting it out."""
