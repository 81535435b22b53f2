"""The text editor: a view of the documents, in which typing is one more way to edit them."""
