//! Gives the sandbox's own network the addresses of outside services, so that connections to them reach a relay.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsRawFd;

use nix::errno::Errno;

const CAPABILITY_VERSION: u32 = 0x2008_0522;
const CAP_NET_BIND_SERVICE: u32 = 1 << 10;

/// Adds the addresses to the loopback interface, then gives up the power to change the network.
pub fn claim(addresses: &[Ipv4Addr]) -> io::Result<()> {
    for (index, address) in addresses.iter().enumerate() {
        let alias = format!("lo:{index}");
        configure(&alias, libc::SIOCSIFADDR, *address)?;
        configure(&alias, libc::SIOCSIFNETMASK, Ipv4Addr::BROADCAST)?;
    }
    keep_only(CAP_NET_BIND_SERVICE)
}

fn configure(interface: &str, setting: libc::c_ulong, value: Ipv4Addr) -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    let mut address = libc::sockaddr { sa_family: libc::AF_INET as libc::sa_family_t, sa_data: [0; 14] };
    // The port takes the first two bytes.
    address.sa_data[2..6].copy_from_slice(&value.octets().map(|byte| byte as libc::c_char));
    // SAFETY: all zeroes are a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name.iter_mut().zip(interface.bytes()).for_each(|(to, from)| *to = from as libc::c_char);
    request.ifr_ifru.ifru_addr = address;
    // SAFETY: both settings read one `ifreq`, which outlives the call.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), setting as _, &request) })?;
    Ok(())
}

fn keep_only(capabilities: u32) -> io::Result<()> {
    let mut header = [CAPABILITY_VERSION, 0];
    // The effective, permitted and inheritable sets, in two halves.
    let mut sets = [[0_u32; 3]; 2];
    // SAFETY: the arrays have the layout that this version of the two calls uses.
    unsafe {
        Errno::result(libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()))?;
        sets = [sets[0].map(|set| set & capabilities), [0; 3]];
        Errno::result(libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()))?;
    }
    Ok(())
}
