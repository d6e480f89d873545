"""Reads and writes query logs, category trees and exported views. Imports no other stage."""
