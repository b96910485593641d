"""Level 2: from the phones that were heard to the words that were said."""
