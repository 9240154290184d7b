"""Every setting: the values that it may take, and the file that holds the user's own."""
