"""Reads people's corrections from edited exports, and stores them."""
