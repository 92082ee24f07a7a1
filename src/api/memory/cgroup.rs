//! The limit on memory that Linux's control groups set, as containers and Slurm use them.

use std::path::Path;

/// Returns the bytes that this process may hold, if a group limits them.
pub fn memory_limit() -> Option<u64> {
    least_limit(&std::fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// Each line of `membership` is `number:controllers:group`. The limit of every group above that one
/// holds too.
fn least_limit(membership: &str, mount: &Path) -> Option<u64> {
    let mut limits = Vec::new();
    for line in membership.lines() {
        let Some((controllers, group)) =
            line.split_once(':').and_then(|(_, rest)| rest.split_once(':'))
        else {
            continue;
        };
        // Version 2 has one hierarchy, with no controllers named. Version 1 has one for each
        // controller.
        let (root, file) = if controllers.is_empty() {
            (mount.to_owned(), "memory.max")
        } else if controllers.split(',').any(|controller| controller == "memory") {
            (mount.join("memory"), "memory.limit_in_bytes")
        } else {
            continue;
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let text = std::fs::read_to_string(root.join(group).join(file)).unwrap_or_default();
            limits.extend(text.trim().parse::<u64>());
        }
    }
    limits.into_iter().min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_above_the_process_decides() {
        let mount = tempfile::tempdir().unwrap();
        let files = [
            ("slurm/memory.max", "9000"),
            ("slurm/job_7/memory.max", "4000"),
            ("slurm/job_7/step_0/memory.max", "max"),
            ("slurm/job_8/memory.max", "10"),
            ("memory/memory.limit_in_bytes", "9223372036854771712"),
            ("memory/slurm/job_9/memory.limit_in_bytes", "5000"),
        ];
        for (name, text) in files {
            let path = mount.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, format!("{text}\n")).unwrap();
        }
        assert_eq!(least_limit("0::/slurm/job_7/step_0\n", mount.path()), Some(4000));
        assert_eq!(
            least_limit("5:cpu:/other\n4:memory:/slurm/job_9/step_0\n0::/\n", mount.path()),
            Some(5000)
        );
        assert_eq!(least_limit("0::/user.slice\n", mount.path()), None);
    }
}
