"""Long and rough use."""
