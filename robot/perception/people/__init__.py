"""People, as a robot with a real drive perceives them: sightings in a scan, tracks, and each action's danger."""
