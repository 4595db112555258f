"""What the explorer shows. It only reads the workspace, and takes no lock, so no build ever waits for it."""
