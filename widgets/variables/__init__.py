"""The Variables panel, which has a slider for each number that a file has named."""
