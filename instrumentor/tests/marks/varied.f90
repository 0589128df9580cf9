module fields
  implicit none
  type :: grid
    real, allocatable :: cells(:, :)
    real, pointer :: edge(:)
    integer :: n
  end type
  real, allocatable :: heights(:, :), a_name_that_is_nearly_as_long_as_the_standard_allows_it_to_be(:)
  real, parameter :: weights(2) = [1, 2]
contains
  subroutine components(this, plain, many, on)
    class(grid) :: this
    type(grid) :: plain, many(:)
    logical :: on
    integer :: i
    !$acc enter data copyin(this)
    !$acc enter data copyin(this%cells, many(1)%edge(1:2)) if(on)
    !$acc update self(plain%cells(1:4:2, :), plain%n)
    !$acc parallel loop
    do i = 1, 2 ! A comment.
      this%cells(i, 1) = plain%edge(i) + many(i)%n + weights(i)
    end do
    associate (cells => plain%cells, twice => 2 * weights)
      !$acc parallel loop present(cells)
      do i = 1, 2; cells(i, 1) = twice(i); end do
    end associate
  end subroutine

  subroutine with_openmp(plain, shaped, maybe)
    type(grid) :: plain
    real :: shaped(:)
    real, optional, allocatable :: maybe(:)
    integer :: i, j
    !$omp target update to(shaped(1:2), heights)
    !$omp target map(to: a_name_that_is_nearly_as_long_as_the_standard_allows_it_to_be)
    !$omp teams distribute
    do i = 1, 2
      !$omp parallel do
      do j = 1, 2
        shaped(i) = plain%n + maybe(j)
      end do
      !$omp end parallel do
    end do
    !$omp end target
    !$omp target teams
    !$omp loop
    do i = 1, 2
      shaped(i) = 0
    end do
    !$omp end target teams
  end subroutine

  function result_array(n)
    integer :: n, i
    real :: result_array(n)
    !$acc parallel loop
    do i = 1, n
      result_array(i) = 0
    end do
  end function

  subroutine on_device(a)
    !$acc routine vector
    real :: a(4)
    integer :: i
    !$acc loop vector
    do i = 1, 4
      a(i) = 0
    end do
  end subroutine
end module

subroutine arguments(shaped, sized, maybe, pointed, n)
  use fields, only: depths => heights
  implicit none (type, external)
  integer :: n, i, j
  real :: shaped(0:, :), sized(n, *), shared(3), scalar
  real, optional :: maybe(:)
  real, pointer :: pointed(:)
  character(4) :: words(2)
  common /store/ shared
  !$acc data copy(sized(:, 1:n), scalar, /store/) if(present(maybe))
  !$acc kernels
  !$acc loop independent collapse(2)
  outer: do j = 1, n
    do i = 1, n
      shaped(i, j) = maybe(i) + pointed(i) + depths(i, j) + shared(1) + len_trim(words(1))
    end do
  end do outer
  !$acc end kernels
  !$acc end data
end subroutine
