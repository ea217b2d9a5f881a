//! On macOS the kernel is asked directly. The library for that needs Apple's frameworks, which a
//! cross-build lacks, and `ps` does not say where one argument ends and the next begins.

/// The two system calls, which are this crate's only unsafe code.
#[cfg(target_os = "macos")]
#[allow(unsafe_code)]
pub(crate) mod calls {
    use std::mem::MaybeUninit;
    use std::ptr;

    /// The most that a process's arguments and environment can take.
    const ARG_MAX: usize = 1 << 20;

    pub(crate) fn parent(pid: u32) -> Option<u32> {
        let pid = i32::try_from(pid).ok()?;
        let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        let buffer = info.as_mut_ptr().cast();
        // SAFETY: the buffer is writable for the size that is given.
        let written = unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, buffer, size) };
        if written != size {
            return None;
        }
        // SAFETY: the struct holds only integers, and the kernel has filled all of it.
        Some(unsafe { info.assume_init() }.pbi_ppid)
    }

    pub(crate) fn arguments(pid: u32) -> Option<Vec<String>> {
        let mut name = [
            libc::CTL_KERN,
            libc::KERN_PROCARGS2,
            i32::try_from(pid).ok()?,
        ];
        let mut block = vec![0_u8; ARG_MAX];
        let mut length = block.len();
        // SAFETY: both buffers have the lengths that are given, and no new value is passed.
        let status = unsafe {
            libc::sysctl(
                name.as_mut_ptr(),
                name.len() as u32,
                block.as_mut_ptr().cast(),
                &mut length,
                ptr::null_mut(),
                0,
            )
        };
        if status != 0 {
            return None;
        }
        super::parse_arguments(block.get(..length)?)
    }
}

/// The block holds the number of arguments, the program's path, some NULs as padding, the
/// arguments, and then the environment. Each string ends in a NUL.
fn parse_arguments(block: &[u8]) -> Option<Vec<String>> {
    let (count, strings) = block.split_first_chunk()?;
    let count = usize::try_from(i32::from_ne_bytes(*count)).ok()?;
    let arguments = strings
        .split(|&byte| byte == 0)
        .skip(1)
        .skip_while(|padding| padding.is_empty())
        .take(count)
        .map(|argument| String::from_utf8_lossy(argument).into_owned());
    Some(arguments.collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_arguments_are_read_without_the_path_or_the_environment() {
        let strings = b"/usr/bin/git\0\0\0\0git\0commit\0\0-mA b\0HOME=/a\0";
        let block = [&4_i32.to_ne_bytes()[..], strings].concat();
        let arguments = super::parse_arguments(&block).unwrap();
        assert_eq!(arguments, ["git", "commit", "", "-mA b"]);
    }
}
