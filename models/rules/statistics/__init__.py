"""The arithmetic of leaderboards, standings, comparisons and agreement between reviewers."""
