"""Scenebuilder XML, conf files and limb files, from elements to the parts of a model."""
