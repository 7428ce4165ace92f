//! Confinement by Landlock, which Linux offers to any user, even where namespaces are forbidden.

use anyhow::{Result, ensure};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetStatus, Scope, path_beneath_rules,
};

use super::protocol::Grants;

/// The rights to files that are withheld, where the kernel has them. Later ones would deny `ioctl` and Unix sockets.
const FILE_RIGHTS: ABI = ABI::V3;

/// Apps cannot live with the first version, in which no package manager can move a file between folders.
pub fn limits_files() -> bool {
    kernel().handle_access(AccessFs::from_all(ABI::V2)).is_ok()
}

pub fn limits_ports() -> bool {
    kernel().handle_access(AccessNet::ConnectTcp).is_ok()
}

/// Rules that refuse what the kernel cannot enforce.
fn kernel() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

/// Holds this thread and all that it starts to `grants`, for good.
pub fn restrict(grants: &Grants) -> Result<()> {
    let mut withheld = Ruleset::default().handle_access(AccessFs::from_all(FILE_RIGHTS))?.scope(Scope::Signal)?;
    if grants.ports.is_some() {
        withheld = withheld.handle_access(AccessNet::ConnectTcp)?;
    }
    let mut rules = withheld
        .create()?
        .add_rules(path_beneath_rules(&grants.read, AccessFs::from_read(FILE_RIGHTS)))?
        .add_rules(path_beneath_rules(&grants.write, AccessFs::from_all(FILE_RIGHTS)))?;
    for port in grants.ports.iter().flatten() {
        rules = rules.add_rule(NetPort::new(*port, AccessNet::ConnectTcp))?;
    }
    ensure!(rules.restrict_self()?.ruleset != RulesetStatus::NotEnforced, "the kernel does not enforce it");
    Ok(())
}
