//! The preview-deploy hook.
