"""Reading and writing files safely, and knowing which files a model depends on."""
