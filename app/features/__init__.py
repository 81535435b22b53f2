"""The features that join several panels."""
