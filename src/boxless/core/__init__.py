"""What every floor shares: errors, boxes, devices, settings and components."""
