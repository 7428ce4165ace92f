//! `proofloop bench`.

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(args: Args, settings: crate::settings::Settings) -> anyhow::Result<u8> {
    unimplemented!()
}
