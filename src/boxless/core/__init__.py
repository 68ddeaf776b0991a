"""This package has what every floor shares: errors, boxes, devices, settings and components."""
