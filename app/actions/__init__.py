"""The actions of the menus and the toolbar."""
