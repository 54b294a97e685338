"""Builders of the OpenWrt packages."""
