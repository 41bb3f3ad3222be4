//! A sequence that is cut and joined in logarithmic time, so that editing a long list or table in a loop copies nothing.
//!
//! It is a balanced tree whose leaves are windows on pieces, which it never looks into.

use std::ops::Range;
use std::rc::Rc;

pub struct Rope<P>(Option<Rc<Node<P>>>);

enum Node<P> {
    Leaf(P, Range<usize>),
    Pair { left: Rc<Node<P>>, right: Rc<Node<P>>, count: usize, height: u8 },
}

impl<P: Clone> Rope<P> {
    /// All `count` items of `piece`.
    pub fn of(piece: P, count: usize) -> Rope<P> {
        Rope((count > 0).then(|| Rc::new(Node::Leaf(piece, 0..count))))
    }

    pub fn count(&self) -> usize {
        self.0.as_deref().map_or(0, Node::count)
    }

    /// The piece that holds an item, and the item's position in it.
    pub fn get(&self, mut index: usize) -> Option<(&P, usize)> {
        let mut node = self.0.as_deref().filter(|node| index < node.count())?;
        loop {
            match node {
                Node::Leaf(piece, window) => return Some((piece, window.start + index)),
                Node::Pair { left, .. } if index < left.count() => node = left,
                Node::Pair { left, right, .. } => (index, node) = (index - left.count(), right),
            }
        }
    }

    /// At most `count` items from `start`.
    pub fn slice(&self, start: usize, count: usize) -> Rope<P> {
        let wanted = start..start.saturating_add(count).min(self.count());
        Rope(self.0.as_ref().filter(|_| !wanted.is_empty()).map(|node| slice(node, wanted)))
    }

    /// `None` if the items could not be counted.
    pub fn join(&self, other: &Rope<P>) -> Option<Rope<P>> {
        self.count().checked_add(other.count())?;
        Some(match (&self.0, &other.0) {
            (Some(left), Some(right)) => Rope(Some(join(left, right))),
            (only, None) | (None, only) => Rope(only.clone()),
        })
    }

    pub fn pieces(&self) -> impl Iterator<Item = (&P, Range<usize>)> {
        let mut pending = Vec::from_iter(self.0.as_deref());
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Node::Leaf(piece, window) => return Some((piece, window.clone())),
                    Node::Pair { left, right, .. } => pending.extend([&**right, &**left]),
                }
            }
        })
    }
}

impl<P> Clone for Rope<P> {
    fn clone(&self) -> Rope<P> {
        Rope(self.0.clone())
    }
}

impl<P> Default for Rope<P> {
    fn default() -> Rope<P> {
        Rope(None)
    }
}

impl<P> Node<P> {
    fn count(&self) -> usize {
        match self {
            Node::Leaf(_, window) => window.len(),
            Node::Pair { count, .. } => *count,
        }
    }

    fn height(&self) -> u8 {
        if let Node::Pair { height, .. } = self { *height } else { 0 }
    }
}

fn pair<P>(left: &Rc<Node<P>>, right: &Rc<Node<P>>) -> Rc<Node<P>> {
    let (count, height) = (left.count() + right.count(), left.height().max(right.height()) + 1);
    Rc::new(Node::Pair { left: left.clone(), right: right.clone(), count, height })
}

/// A pair of trees whose heights differ by at most two, turned so that they differ by at most one.
fn balanced<P>(left: &Rc<Node<P>>, right: &Rc<Node<P>>) -> Rc<Node<P>> {
    match (&**left, &**right) {
        (Node::Pair { left: outer, right: inner, .. }, _) if left.height() > right.height() + 1 => match &**inner {
            Node::Pair { left: first, right: second, .. } if inner.height() > outer.height() => {
                pair(&pair(outer, first), &pair(second, right))
            }
            _ => pair(outer, &pair(inner, right)),
        },
        (_, Node::Pair { left: inner, right: outer, .. }) if right.height() > left.height() + 1 => match &**inner {
            Node::Pair { left: first, right: second, .. } if inner.height() > outer.height() => {
                pair(&pair(left, first), &pair(second, outer))
            }
            _ => pair(&pair(left, inner), outer),
        },
        _ => pair(left, right),
    }
}

fn join<P>(left: &Rc<Node<P>>, right: &Rc<Node<P>>) -> Rc<Node<P>> {
    match (&**left, &**right) {
        (Node::Pair { left: outer, right: inner, .. }, _) if left.height() > right.height() + 1 => {
            balanced(outer, &join(inner, right))
        }
        (_, Node::Pair { left: inner, right: outer, .. }) if right.height() > left.height() + 1 => {
            balanced(&join(left, inner), outer)
        }
        _ => pair(left, right),
    }
}

/// `wanted` is not empty, and lies within the node.
fn slice<P: Clone>(node: &Rc<Node<P>>, wanted: Range<usize>) -> Rc<Node<P>> {
    match &**node {
        _ if wanted.len() == node.count() => node.clone(),
        Node::Leaf(piece, window) => {
            Rc::new(Node::Leaf(piece.clone(), window.start + wanted.start..window.start + wanted.end))
        }
        Node::Pair { left, right, .. } => match left.count() {
            middle if wanted.end <= middle => slice(left, wanted),
            middle if wanted.start >= middle => slice(right, wanted.start - middle..wanted.end - middle),
            middle => join(&slice(left, wanted.start..middle), &slice(right, 0..wanted.end - middle)),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_edits_keep_the_items_and_the_balance() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut rope, mut items) = (Rope::default(), Vec::new());
        for piece in 0..3000 {
            let (at, removed, added) = (random.usize(..=items.len()), random.usize(..3), random.usize(..5));
            let start = rope.slice(0, at).join(&Rope::of(piece, added)).unwrap();
            rope = start.join(&rope.slice(at + removed, usize::MAX)).unwrap();
            items.splice(at..items.len().min(at + removed), (0..added).map(|index| (piece, index)));
            assert_eq!(rope.get(at).map(|(piece, index)| (*piece, index)), items.get(at).copied());
        }
        let listed = rope.pieces().flat_map(|(piece, window)| window.map(|index| (*piece, index)));
        assert_eq!(listed.collect::<Vec<_>>(), items);
        assert!(rope.0.unwrap().height() <= 17);
    }
}
