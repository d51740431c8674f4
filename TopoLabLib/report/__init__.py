"""What a report derives from the labels."""
