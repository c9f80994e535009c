"""What is kept in MLflow: runs, registered models and the champion."""
