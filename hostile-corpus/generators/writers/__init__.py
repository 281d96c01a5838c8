"""The least that makes a valid file of each format. The families then break one rule each."""
