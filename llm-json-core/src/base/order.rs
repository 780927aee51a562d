//! A stable sort that is compiled once. The standard one is compiled anew for each closure, and the
//! thirty that this crate needs would be a fifteenth of all its code.

use std::cmp::Ordering;

pub(crate) trait Order<T> {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    fn order_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.order_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Order<T> for [T] {
    fn order_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let sources = sorted_indices(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(sources, &mut |a, b| self.swap(a, b));
    }
}

fn sorted_indices(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..len).collect();
    indices.sort_by(|&a, &b| compare(a, b));
    indices
}

/// Brings to each place the item that is at its source, one cycle at a time.
fn permute(mut sources: Vec<usize>, swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Order;

    #[test]
    fn it_agrees_with_the_standard_stable_sort() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in 0..200 {
            let mut ours: Vec<(u8, usize)> = (0..len).map(|index| (rng.u8(..20), index)).collect();
            let mut standard = ours.clone();
            ours.order_by_key(|item| item.0);
            standard.sort_by_key(|item| item.0);
            assert_eq!(ours, standard);
        }
    }
}
