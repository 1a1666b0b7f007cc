"""The topics about features: their profiles, how firm those are, and which features matter."""
