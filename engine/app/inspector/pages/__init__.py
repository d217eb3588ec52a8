"""What each tab shows and edits."""
