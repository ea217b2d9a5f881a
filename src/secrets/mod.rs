//! Finds credentials in text, and masks them.
