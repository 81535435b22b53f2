"""The cables of a running world: laying them, working grippers, and the record of their peak loads."""
