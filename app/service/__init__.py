"""The running sensor."""
