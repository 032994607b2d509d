"""What every learned model shares: folds by case, devices and saved weights."""
