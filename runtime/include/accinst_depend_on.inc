! Takes the address of an item of a DEPEND clause, of any type and rank,
! without a copy. Valid in fixed and in free form.
      interface accinst_depend_on
        subroutine accinst_depend_on0(item, order)
          class(*), intent(in) :: item
          character(*), intent(in) :: order
        end subroutine
        subroutine accinst_depend_on1(item, order)
          class(*), intent(in) :: item(:)
          character(*), intent(in) :: order
        end subroutine
        subroutine accinst_depend_on2(item, order)
          class(*), intent(in) :: item(:,:)
          character(*), intent(in) :: order
        end subroutine
        subroutine accinst_depend_on3(item, order)
          class(*), intent(in) :: item(:,:,:)
          character(*), intent(in) :: order
        end subroutine
        subroutine accinst_depend_on4(item, order)
          class(*), intent(in) :: item(:,:,:,:)
          character(*), intent(in) :: order
        end subroutine
        subroutine accinst_depend_on5(item, order)
          class(*), intent(in) :: item(:,:,:,:,:)
          character(*), intent(in) :: order
        end subroutine
        subroutine accinst_depend_on6(item, order)
          class(*), intent(in) :: item(:,:,:,:,:,:)
          character(*), intent(in) :: order
        end subroutine
        subroutine accinst_depend_on7(item, order)
          class(*), intent(in) :: item(:,:,:,:,:,:,:)
          character(*), intent(in) :: order
        end subroutine
      end interface
