"""The two papers, each reproduced by one command."""
