"""The programs that vymova is compared with."""
